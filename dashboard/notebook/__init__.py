"""The pad in a notebook's cell. It has the page's editors, frames and JavaScript, and no server."""
