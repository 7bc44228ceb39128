"""Magnum answers a write before its conductor acts. `GET /pending` counts the writes on their way, for tests to await."""
from contextlib import contextmanager

from oslo_messaging.rpc.dispatcher import RPCDispatcher
from oslo_messaging.transport import Transport

# A list, since its append and pop are atomic.
pending = []
send, dispatch = Transport._send, RPCDispatcher.dispatch


@contextmanager
def ending_one():
    try:
        yield
    finally:
        pending.pop()


def counted_send(*args, **kwargs):
    pending.append("message")
    return send(*args, **kwargs)


Transport._send, RPCDispatcher.dispatch = counted_send, ending_one()(dispatch)


def counting(app):
    def answer(request, start_response):
        if request["PATH_INFO"] == "/pending":
            start_response("200 OK", [("content-type", "application/json")])
            return [str(len(pending)).encode()]
        if request["REQUEST_METHOD"] == "GET":
            return app(request, start_response)
        pending.append("request")
        with ending_one():
            return app(request, start_response)

    return answer
