# To be sourced. uv installs the hundred ROS wheels many times faster than pip. It lives in .venv.
[ -x .venv/bin/uv ] || .venv/bin/python -m pip install --quiet uv
# It does not read pip's settings, so tell it of a mirror.
if index=${PIP_INDEX_URL:-$(.venv/bin/python -m pip config get global.index-url 2>/dev/null)}; then
  export UV_DEFAULT_INDEX=${UV_DEFAULT_INDEX:-$index}
fi
uv() { .venv/bin/uv --quiet "$@"; }
