"""Build stand-ins for the NVIDIA libraries that an onnxruntime-gpu links to; see stub_cuda.c."""

import re
import subprocess
from pathlib import Path

SOURCE = Path(__file__).with_suffix(".c")
CUDNN, DRIVER = "libcudnn.so.9", "libcuda.so.1"


def output_of(*command):
    return subprocess.check_output(command, text=True)


def build_stubs(runtime: Path, folder: Path) -> Path:
    """One library holds every function. The others are empty, but for a link to that one."""
    plugins = [
        runtime / "onnxruntime" / "capi" / f"libonnxruntime_providers_{name}.so"
        for name in ("cuda", "tensorrt")
    ]
    linked = re.findall(r"\[(lib(?:cu|nv).*)\]", output_of("readelf", "-d", *plugins))
    wanted = output_of("nm", "-D", "--undefined-only", *plugins)
    functions = set(re.findall(r" U (_*cu\w+|\w+_INTERNAL|\w*Plugin\w*)", wanted))
    # Some of the driver's and cuDNN's functions are looked up by name, as the program runs.
    looked_up = re.findall(rb"cu(?:dnn)?[A-Z][a-z]\w+(?=\0)", plugins[0].read_bytes())
    functions |= {name.decode() for name in looked_up}
    written = set(re.findall(r"\w+", SOURCE.read_text()))
    rest = folder / "rest.c"
    rest.write_text("".join(f"long {name}(void) {{ return 0; }}\n" for name in functions - written))
    core = folder / "libstub.so"
    output_of("cc", "-shared", "-fPIC", "-o", core, SOURCE, rest)
    for name in {*linked, CUDNN, DRIVER}:
        flags = f"-Wl,-soname,{name},--default-symver,--no-as-needed"
        output_of("cc", "-shared", flags, "-o", folder / name, core)
    return folder
