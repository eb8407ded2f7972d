from headwater.model.lru import LruCache


def test_a_dropped_value_gives_its_room_back_and_can_be_replaced():
    recent = LruCache(2)
    recent.put("a", "old", 1)
    recent.put("b", "kept", 1)
    recent.drop("a")
    recent.drop("unknown")
    recent.put("a", "new", 1)
    assert [recent.get(key) for key in "ba"] == ["kept", "new"]
    recent.put("c", "last", 1)
    assert [recent.get(key) for key in "abc"] == ["new", None, "last"]


def test_a_value_heavier_than_the_cache_is_returned_and_not_kept():
    cache = LruCache(2)
    cache.put("a", "light", 1)
    assert cache.put("b", "heavy", 3) == "heavy"
    assert [cache.get(key) for key in "ab"] == ["light", None]
