"""Runs `chat` against real Ollama and real llama-server, with a model of 135 million parameters.

That model is too small to pick a tool unaided, so its chat template holds one worked example.
A pass shows that the wire format works. It says nothing about any model's quality.
"""

import json
import tempfile
from pathlib import Path

from huggingface_hub import snapshot_download

from harness import Variables, built, free_port, run, serving

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EXAMPLE = "".join(
    f"<|im_start|>user\nWhat is {a} plus {b}?<|im_end|>\n<|im_start|>assistant\n"
    f'<tool_call>\n{{"name": "add", "arguments": {{"a": {a}, "b": {b}}}}}\n</tool_call><|im_end|>\n'
    f'<|im_start|>tool\n{{"sum":{a + b}}}<|im_end|>\n<|im_start|>assistant\nIt is {a + b}.<|im_end|>\n'
    for a, b in [(10, 7)]
)
GO_TEMPLATE = (
    "{{ if .Tools }}" + EXAMPLE + "{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}"
    '{{ if .ToolCalls }}<tool_call>\n{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", '
    '"arguments": {{ .Function.Arguments }}}\n{{ end }}</tool_call>{{ end }}<|im_end|>\n{{ end }}'
    "<|im_start|>assistant\n"
)
JINJA_TEMPLATE = (
    "{% if tools %}<|im_start|>system\nTools: {% for tool in tools %}{{ tool.function.name }} {% endfor %}<|im_end|>\n"
    + EXAMPLE.replace("}}", "} }")
    + "{% endif %}{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content or '' }}"
    '{% for call in m.tool_calls or [] %}<tool_call>\n{"name": "{{ call.function.name }}", '
    '"arguments": {{ call.function.arguments | tojson }}}\n</tool_call>{% endfor %}<|im_end|>\n{% endfor %}'
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def chat(label: str, flags: str, env: Variables) -> None:
    for streaming in ("", "--stream"):
        command = f"{built('client')} chat 'What is 2 plus 3?' --tools add --temperature 0 --json {flags} {streaming}"
        outcome = json.loads(run(command, env=env))
        print(label, streaming, outcome)
        assert {"tool": "add", "arguments": {"a": 2, "b": 3}, "result": '{"sum":5}'} in outcome["calls"]


def main(scratch: Path) -> None:
    snapshot_download(
        MODEL, allow_patterns=["*.json", "model.safetensors"], ignore_patterns=["*/*"], local_dir=scratch / "weights"
    )
    port = free_port()
    env: Variables = {
        "HOME": scratch,
        "OLLAMA_HOST": f"127.0.0.1:{port}",
        "OLLAMA_MODELS": scratch / "models",
        "OLLAMA_NO_CLOUD": "1",
    }
    with serving("ollama serve", port, env):
        for name, template in (("tiny", GO_TEMPLATE), ("no-tools", "{{ .Prompt }}")):
            (scratch / "Modelfile").write_text(
                f'FROM ./weights\nPARAMETER num_predict 80\nPARAMETER stop <|im_end|>\nTEMPLATE """{template}"""\n'
            )
            run(f"ollama create {name}", scratch, env)
        only_host = {"OLLAMA_HOST": env["OLLAMA_HOST"]}
        chat("Ollama", "--runtime ollama --model tiny", only_host)
        refusal = run(f"{built('client')} chat hello --runtime ollama --model no-tools", env=only_host, status=1)
        assert "cannot call tools" in refusal, refusal

    gguf = max((scratch / "models/blobs").iterdir(), key=lambda blob: blob.stat().st_size)
    (scratch / "template.jinja").write_text(JINJA_TEMPLATE)
    port = free_port()
    with serving(
        f"llama-server -m {gguf} --host 127.0.0.1 --port {port} -n 80 --chat-template-file {scratch}/template.jinja",
        port,
    ):
        run(f"curl --silent --fail --retry 30 --retry-delay 1 http://127.0.0.1:{port}/health")
        chat("llama-server", f"--base-url http://127.0.0.1:{port}/v1", {})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
