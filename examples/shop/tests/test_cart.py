from shop.cart import Cart


def test_tax_is_added():
    cart = Cart()
    cart.add("tea", 2.5)
    cart.add("jam", 5.0)
    assert cart.to_pay() == 9.0


def test_a_new_cart_is_empty():
    assert not Cart().items
