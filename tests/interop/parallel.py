"""Most of the tests' time is spent waiting for one engine, while other cores are idle."""

from concurrent.futures import ThreadPoolExecutor


def at_once(function, items):
    with ThreadPoolExecutor(max_workers=4) as pool:
        return list(pool.map(function, items))
