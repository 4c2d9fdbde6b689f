TAX = 0.2


def total(prices: list[float]) -> float:
    return round(sum(prices) * (1 + TAX), 2)
