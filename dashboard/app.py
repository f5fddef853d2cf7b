"""The entry for `streamlit run dashboard/app.py` and `priorpad serve`.

Imported, this file builds the server. Run as `__main__` by Streamlit, it is the page.
"""

import streamlit as st

if __name__ == "__main__":
    from priorpad.dashboard.views.frame import page

    page()
else:
    import jax

    from priorpad.dashboard.channel import ROUTE

    # Otherwise a figure's small computations would queue behind the sampler's long ones.
    jax.config.update("jax_cpu_enable_async_dispatch", False)  # type: ignore[no-untyped-call]
    app = st.App(__file__, routes=[ROUTE])
