select id from {{ ref('latest') }} where fare > 15
