DEFAULT_SHIPPING = 495


def total(cents, shipping=None):
    shipping = shipping or DEFAULT_SHIPPING
    return cents + shipping
