import subprocess
import sys


def test_torch_is_loaded_only_for_deep_and_its_absence_is_explained():
    script = (
        "import sys, unshift; assert 'torch' not in sys.modules\n"
        "sys.modules['torch'] = None; import unshift.deep"
    )
    errors = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert errors.strip().endswith('pip install ".[deep]"')
