"""HTTP sessions that say who they are."""

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from privlens import __version__

USER_AGENT = (
    f"privlens/{__version__} (image privacy research) python-requests/{requests.__version__}"
)


def new_session(retries: Retry) -> requests.Session:
    session = requests.Session()
    session.headers["User-Agent"] = USER_AGENT
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retries))
    return session
