"""Releases keep every public name, so none may become public by accident."""

import ast
import importlib
import inspect
import pkgutil

import pytest

import nunatak

FOUND = [module.name for module in pkgutil.walk_packages(nunatak.__path__, "nunatak.")]
# The first needs dlt, so tests/drivers has its tests. The second is no module.
ELSEWHERE = ("nunatak.dlt", "nunatak.libadbc_driver_nunatak")
MODULES = ["nunatak", *(name for name in FOUND if "._" not in name and name not in ELSEWHERE)]


def defined_in(module):
    for node in ast.parse(inspect.getsource(module)).body:
        match node:
            case ast.ClassDef(name=name) | ast.FunctionDef(name=name):
                yield name
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                yield name


def test_the_public_modules():
    below = {
        "nunatak": "adbc catalog conversions dbapi exceptions expressions io loading manifest "
        "partitioning schema serializers sql sqlalchemy table transforms typedef types view",
        "nunatak.catalog": "glue hive memory rest sql",
        "nunatak.dbapi": "connection errors types",
        "nunatak.expressions": "literals parser",
        "nunatak.io": "pyarrow",
        "nunatak.table": "inspect locations maintenance metadata name_mapping refs snapshots "
        "sorting statistics update",
        "nunatak.table.update": "requests schema snapshot sorting spec statistics",
        "nunatak.view": "metadata",
    }
    listed = {f"{parent}.{name}" for parent, names in below.items() for name in names.split()}
    assert set(MODULES) == {"nunatak", *listed}


@pytest.mark.parametrize("name", MODULES)
def test_a_module_lists_what_it_offers(name):
    module = importlib.import_module(name)
    offered = {name for name in defined_in(module) if not name.startswith("_")}
    assert offered <= set(module.__all__) <= set(vars(module))


@pytest.mark.parametrize("name", MODULES)
def test_every_public_member_has_help(name):
    module = importlib.import_module(name)
    offered = {key: getattr(module, key) for key in module.__all__}
    members = {key: one for key, one in offered.items() if inspect.isfunction(one)}
    for key, kind in offered.items():
        if inspect.isclass(kind) and kind.__module__.startswith("nunatak"):
            members[key] = kind
            for base in (one for one in kind.__mro__ if one.__module__.startswith("nunatak")):
                members |= {
                    f"{key}.{own}": getattr(kind, own)
                    for own, one in vars(base).items()
                    if own[0] != "_" and (inspect.isroutine(one) or isinstance(one, property))
                }
    assert [key for key, member in members.items() if not inspect.getdoc(member)] == []
