"""The entry for `streamlit run dashboard/app.py` and `priorpad serve`.

Imported, this file builds the server. Run as `__main__` by Streamlit, it is the page.
"""

import streamlit as st

if __name__ == "__main__":
    from priorpad.dashboard.views.navigation import page

    page()
else:
    from starlette.middleware import Middleware

    # Not relative, as `streamlit run` imports this file outside the package.
    from priorpad.dashboard import startup
    from priorpad.dashboard.server import channel, static_files

    app = st.App(
        __file__,
        routes=[channel.ROUTE, startup.GUESTS, *static_files.ROUTES],
        middleware=[Middleware(static_files.StaticCache), Middleware(static_files.Preloading)],
        lifespan=startup.lifespan,
    )
