"""The entry for `streamlit run dashboard/app.py` and `priorpad serve`.

Imported, this file builds the server. Run as `__main__` by Streamlit, it is the page.
"""

import streamlit as st

if __name__ == "__main__":
    from priorpad.dashboard.views.navigation import page

    page()
else:
    from starlette.middleware import Middleware

    from . import startup
    from .server import channel, plotly_route

    app = st.App(
        __file__,
        routes=[channel.ROUTE, plotly_route.ROUTE],
        middleware=[Middleware(plotly_route.Preloading)],
        lifespan=startup.lifespan,
    )
