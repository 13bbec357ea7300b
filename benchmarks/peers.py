"""The other tools, each as it comes and at its best. Their heads are untrained, which costs the
same as a trained one."""

import os
import time
import warnings

import numpy as np
import torch
import transformers
from transformers import AutoModelForSequenceClassification, AutoTokenizer

os.environ |= {"ORT_DISABLE_TELEMETRY": "1", "OPENVINO_TELEMETRY_OPTOUT": "1", "NNCF_CI": "1"}
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
warnings.simplefilter("ignore")

CUT = {"truncation": True, "max_length": 128}
ON_GPU = torch.cuda.is_available()


def classifier(folder, classes=6, **options):
    return AutoModelForSequenceClassification.from_pretrained(folder, num_labels=classes, **options)


def trainer(folder, texts, classes, scratch, frozen=0, depth=None, **arguments):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    transformers.set_seed(arguments.get("seed", 0))
    model = classifier(folder, max(classes) + 1, **({"num_hidden_layers": depth} if depth else {}))
    for part in [model.bert.embeddings, *model.bert.encoder.layer[:frozen]] if frozen else []:
        part.requires_grad_(False)
    ids = tokenizer(texts, **CUT)["input_ids"]
    rows = [{"input_ids": row, "label": int(n)} for row, n in zip(ids, classes, strict=True)]
    settings = transformers.TrainingArguments(
        scratch,
        per_device_train_batch_size=32,
        save_strategy="no",
        report_to=[],
        disable_tqdm=True,
        use_cpu=not ON_GPU,
        **arguments,
    )
    made = transformers.Trainer(model, settings, train_dataset=rows, processing_class=tokenizer)
    made.remove_callback(transformers.PrinterCallback)
    return made


def trainer_speed(folder, texts, classes, scratch, **options):
    """Texts per second over one epoch, in the order given, without loading or setting up."""

    class Clock(transformers.TrainerCallback):
        def on_epoch_begin(self, *_, **__):
            self.seconds = -time.perf_counter()

        def on_epoch_end(self, *_, **__):
            if ON_GPU:
                torch.cuda.synchronize()
            self.seconds += time.perf_counter()

    once = {"num_train_epochs": 1, "train_sampling_strategy": "sequential"}
    made, clock = trainer(folder, texts, classes, scratch, **once, **options), Clock()
    made.add_callback(clock)
    made.train()
    return len(texts) / clock.seconds


def stock_pipeline(folder):
    pipeline = transformers.pipeline("text-classification", str(folder))
    return lambda texts: pipeline(texts, **CUT)


def sorted_torch(folder):
    tokenizer, device = AutoTokenizer.from_pretrained(folder), "cuda" if ON_GPU else "cpu"
    model = classifier(folder, dtype=torch.bfloat16).to(device).eval()

    @torch.inference_mode()
    def score(texts):
        batches = _sorted_batches(tokenizer, texts, 512 if ON_GPU else 32)
        tensors = ({k: torch.from_numpy(v).to(device) for k, v in b.items()} for b in batches)
        return torch.cat([model(**batch).logits for batch in tensors]).cpu()

    return score


def onnx_runtime_int8(folder, scratch):
    """With its own fusions for BERT, and its dynamic quantisation."""
    import onnx
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    tokenizer, path = AutoTokenizer.from_pretrained(folder), scratch / "int8.onnx"
    fused = optimize_model(str(_as_onnx(folder, scratch)), "bert", 12, 768, opt_level=0).model
    if all(opset.domain != "com.microsoft" for opset in fused.opset_import):
        fused.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    quantize_dynamic(fused, path, extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT})
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, options)
    return lambda texts: [session.run(None, b) for b in _sorted_batches(tokenizer, texts, 16)]


def openvino_int8(folder, scratch, calibration_texts):
    """With NNCF's static quantisation for transformers, and a stream for each core."""
    import nncf
    import openvino

    nncf.disable_logging()
    tokenizer, core = AutoTokenizer.from_pretrained(folder), openvino.Core()
    batches = list(_sorted_batches(tokenizer, calibration_texts, 1))
    model = nncf.quantize(
        core.read_model(_as_onnx(folder, scratch)),
        nncf.Dataset(batches),
        model_type=nncf.ModelType.TRANSFORMER,
        subset_size=len(batches),
    )
    queue = openvino.AsyncInferQueue(
        core.compile_model(model, "CPU", {"PERFORMANCE_HINT": "THROUGHPUT"})
    )
    single = core.compile_model(model, "CPU", {"PERFORMANCE_HINT": "LATENCY"})

    def score(texts):
        if len(texts) == 1:
            return single(next(_sorted_batches(tokenizer, texts, 1)))
        results = []
        queue.set_callback(
            lambda request, _: results.append(request.get_output_tensor().data.copy())
        )
        for batch in _sorted_batches(tokenizer, texts, 16):
            queue.start_async(batch)
        queue.wait_all()
        return results

    return score


def _as_onnx(folder, scratch):
    path, names = scratch / "fp32.onnx", ["input_ids", "attention_mask"]
    if not path.exists():
        example = torch.ones(2, 7, dtype=torch.int64), torch.tensor([[1] * 7, [1] * 5 + [0] * 2])
        torch.onnx.export(
            classifier(folder, attn_implementation="eager").eval(),
            example,
            path,
            input_names=names,
            dynamic_axes={name: {0: "texts", 1: "tokens"} for name in names},
            opset_version=17,
            dynamo=False,
        )
    return path


def _sorted_batches(tokenizer, texts, size):
    ids = sorted(tokenizer(texts, **CUT)["input_ids"], key=len)
    for start in range(0, len(ids), size):
        rows = ids[start : start + size]
        mask = np.arange(len(rows[-1])) < np.array([len(row) for row in rows])[:, None]
        padded = np.zeros(mask.shape, np.int64)
        padded[mask] = np.concatenate(rows)
        yield {"input_ids": padded, "attention_mask": mask.astype(np.int64)}
