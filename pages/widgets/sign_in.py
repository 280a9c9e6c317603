"""Sign-in, through Streamlit's OpenID Connect support."""

import streamlit as st

from pages.widgets.text import md
from prognos_core.cli.dashboard import is_loopback


def admitted() -> bool:
    """Whether to show the pages. If not, this has shown the way in."""
    if not (st.secrets.load_if_toml_exists() and "auth" in st.secrets):
        if is_loopback(st.get_option("server.address")):
            return True
        # `prognos` refuses to start like this; `streamlit run` does not ask.
        st.title("Prognos")
        st.error("This server is open to the network without sign-in, so it takes no data. See docs/deployment.md.")
        return False
    if st.user.get("is_logged_in"):
        return True
    st.title("Prognos")
    st.write("Sign in to reach your own workspace. Nobody else can see it.")
    st.button("Sign in", type="primary", on_click=st.login)
    return False


def show_user() -> None:
    if st.user.get("is_logged_in"):
        name = st.user.get("name") or st.user.get("email") or st.user.get("sub")
        st.button(md(f"Sign out {name}"), icon=":material/logout:", type="tertiary", on_click=st.logout)
