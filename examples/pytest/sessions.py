"""Ordinary happybase code: counts a user's visits, and forgets them after an idle hour."""

from typing import Any


def create_table(connection: Any) -> None:
    connection.create_table("sessions", {"s": {"time_to_live": 3600}})


def visit(connection: Any, user: str) -> int:
    """Returns the number of this visit within its session."""
    return int(connection.table("sessions").counter_inc(user, "s:visits"))


def is_active(connection: Any, user: str) -> bool:
    return bool(connection.table("sessions").row(user))
