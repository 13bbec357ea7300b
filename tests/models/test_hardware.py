import subprocess
import sys

MANY_SHAPES = """
import psutil, torch
from weibo_mood.stages.models.hardware import pick_hardware

hardware, layer = pick_hardware("cpu"), torch.nn.Linear(768, 768)
convolution, sizes = torch.nn.Conv1d(768, 16, 3), []
for tokens in range(300, 420):
    with hardware.autocast():
        convolution(layer(torch.ones(tokens, 768)).T).sum().backward()
    sizes.append(psutil.Process().memory_info().rss >> 20)
print(sizes[-1] - sizes[40])
"""


def test_memory_does_not_grow_with_each_new_batch_shape():
    megabytes_gained = int(subprocess.check_output([sys.executable, "-c", MANY_SHAPES]))
    assert megabytes_gained < 40
