"""The entry point on Hugging Face Spaces."""

import os

if __name__ == "__main__":
    if os.environ.get("SPACES_ZERO_GPU"):
        import spaces

        spaces.GPU(lambda: None)  # ZeroGPU starts only with one; all work is done on the CPU

    from demo.server import serve

    serve()
