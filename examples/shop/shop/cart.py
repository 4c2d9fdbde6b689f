from dataclasses import dataclass, field

from shop.prices import total


@dataclass
class Cart:
    items: dict[str, float] = field(default_factory=dict)

    def add(self, name: str, price: float) -> None:
        self.items[name] = price

    def to_pay(self) -> float:
        return total(list(self.items.values()))
