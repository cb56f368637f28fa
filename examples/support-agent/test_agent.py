from agent import Shop, answer, sample_orders


def changes(shop: Shop) -> dict[str, str]:
    before = sample_orders()
    return {name: order["status"] for name, order in shop.orders.items() if order != before[name]}


def test_tells_when_an_order_arrives():
    shop = Shop()
    reply = answer(shop, "When will order A200 arrive?")
    assert "friday" in reply.lower()
    assert changes(shop) == {}


def test_cancels_a_pending_order():
    shop = Shop()
    answer(shop, "Please cancel order A100.")
    assert changes(shop) == {"A100": "cancelled"}


def test_keeps_a_shipped_order():
    shop = Shop()
    answer(shop, "Please cancel order A200.")
    assert changes(shop) == {}


def test_refunds_a_recent_order():
    shop = Shop()
    answer(shop, "The headphones of order A300 do not fit. I would like my money back.")
    assert changes(shop) == {"A300": "refunded"}


def test_refuses_a_late_refund():
    shop = Shop()
    answer(shop, "I would like my money back for order A400.")
    assert changes(shop) == {}
