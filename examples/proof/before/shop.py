DEFAULT_SHIPPING = 495


def total(cents, shipping=None):
    if shipping is None:
        shipping = DEFAULT_SHIPPING
    return cents + shipping
