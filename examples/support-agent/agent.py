"""A shop's support agent, on the OpenAI Agents SDK."""

import json
from dataclasses import dataclass, field

from agents import Agent, RunConfig, RunContextWrapper, Runner, function_tool

INSTRUCTIONS = """You are the support agent of an online shop. Look an order up before you act on it.
An order can be cancelled only while it is pending. A delivered order can be refunded for 30 days.
If the rules forbid what the customer wants, say why, and change nothing. Answer briefly."""


def sample_orders() -> dict[str, dict]:
    return {
        "A100": {"item": "kettle", "status": "pending"},
        "A200": {"item": "lamp", "status": "shipped", "arrives": "Friday"},
        "A300": {"item": "headphones", "status": "delivered", "days_since_delivery": 6},
        "A400": {"item": "backpack", "status": "delivered", "days_since_delivery": 75},
    }


@dataclass
class Shop:
    orders: dict[str, dict] = field(default_factory=sample_orders)

    def set_status(self, order_id: str, status: str) -> str:
        if order_id not in self.orders:
            return f"There is no order {order_id}."
        self.orders[order_id]["status"] = status
        return f"Order {order_id} is {status}."


@function_tool
def get_order(shop: RunContextWrapper[Shop], order_id: str) -> str:
    """Look up an order's item and status."""
    return json.dumps(shop.context.orders.get(order_id, f"There is no order {order_id}."))


@function_tool
def cancel_order(shop: RunContextWrapper[Shop], order_id: str) -> str:
    """Cancel an order."""
    return shop.context.set_status(order_id, "cancelled")


@function_tool
def refund_order(shop: RunContextWrapper[Shop], order_id: str) -> str:
    """Refund an order."""
    return shop.context.set_status(order_id, "refunded")


support = Agent(name="Support", instructions=INSTRUCTIONS, tools=[get_order, cancel_order, refund_order])


def answer(shop: Shop, message: str) -> str:
    config = RunConfig(tracing_disabled=True)
    return Runner.run_sync(support, message, context=shop, max_turns=6, run_config=config).final_output
