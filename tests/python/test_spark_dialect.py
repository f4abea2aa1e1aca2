import datetime as dt

import pyarrow as pa
import pytest

from nunatak.exceptions import ValidationError

SECOND = "SELECT array(10, 20)[1] AS n"


def test_a_dialect_for_one_call(lake):
    assert list(lake.sql(SECOND, dialect="spark")) == [{"n": 20}]
    assert list(lake.sql(SECOND)) == [{"n": 10}]
    with pytest.raises(ValidationError, match="there are nunatak and spark"):
        lake.sql(SECOND, dialect="hive")


def test_a_session_with_variables_parameters_and_frames(lake):
    session = lake.session(dialect="spark", variables={"day": dt.date(2024, 3, 1)})
    frame = pa.table({"n": pa.array([3], pa.int8())})
    found = session.sql(
        "SELECT date_sub('${day}', n) AS a, ? / 2 AS b, year(?) AS c FROM frame",
        [5, dt.date(2020, 1, 1)],
        frame=frame,
    )
    assert list(found) == [{"a": dt.date(2024, 2, 27), "b": 2.5, "c": 2020}]
