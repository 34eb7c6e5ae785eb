"""Install hblite with its `happybase` extra, and pytest; then run `pytest` here."""

from datetime import timedelta

import pytest
import sessions

import hblite


@pytest.fixture(scope="session", autouse=True)
def schema(hblite_session):
    sessions.create_table(hblite_session.connect())


def test_a_session_ends_after_an_hour(happybase_connection, hblite_controls):
    sessions.visit(happybase_connection, "ann")
    hblite_controls.advance_clock(timedelta(minutes=59))
    assert sessions.is_active(happybase_connection, "ann")
    hblite_controls.advance_clock(timedelta(minutes=2))
    assert not sessions.is_active(happybase_connection, "ann")


def test_a_visit_that_was_refused_does_not_count(happybase_connection, hblite_controls):
    hblite_controls.inject("too_busy", method="increment")
    with pytest.raises(Exception, match="RegionTooBusy"):
        sessions.visit(happybase_connection, "ann")
    assert sessions.visit(happybase_connection, "ann") == 1


def test_the_same_code_runs_with_no_server(tmp_path):
    with hblite.Connection(tmp_path) as connection:
        sessions.create_table(connection)
        sessions.visit(connection, "ann")
    with hblite.Connection(tmp_path) as connection:
        assert sessions.visit(connection, "ann") == 2
