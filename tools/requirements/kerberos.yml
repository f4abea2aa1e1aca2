name: nunatak-kerberos
channels:
  - conda-forge
dependencies:
  - krb5=1.22
