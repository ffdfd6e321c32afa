"""Makes a location fit to be shown."""


def bare_url(location: str) -> str:
    """Without its credentials and its query. Either may hold the other's mark, and then only the scheme is left."""
    scheme, separator, rest = location.partition("://")
    return scheme + separator + rest.partition("?")[0][rest.rfind("@") + 1 :]
