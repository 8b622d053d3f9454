"""Store PyTorch's training run and gradients on mtcars in torch_training.json.

Run this with a Python that has torch and linreg.
"""

import json
from pathlib import Path

from linreg.datasets import mtcars

SETTINGS = {
    "columns": ["wt", "drat", "am"],
    "weights": [0.5, -0.25, 1.0],
    "bias": 2.0,
    "learning_rate": 0.02,
    "steps": 50,
}


def train():
    import torch

    cars = mtcars()
    X = torch.tensor(cars[SETTINGS["columns"]].to_numpy(), requires_grad=True)
    y = torch.tensor(cars["mpg"].to_numpy())
    layer = torch.nn.Linear(X.shape[1], 1, dtype=torch.float64)
    start = {"weight": [SETTINGS["weights"]], "bias": [SETTINGS["bias"]]}
    layer.load_state_dict({name: torch.tensor(value) for name, value in start.items()})
    optimiser = torch.optim.SGD(layer.parameters(), lr=SETTINGS["learning_rate"])
    run = {"torch": torch.__version__, **SETTINGS, "losses": []}
    for step in range(SETTINGS["steps"]):
        optimiser.zero_grad()
        loss = torch.nn.functional.mse_loss(layer(X)[:, 0], y, reduction="mean")
        loss.backward()
        if step == 0:
            run["dW"] = layer.weight.grad[0].tolist()
            run["db"] = layer.bias.grad.item()
            run["dX"] = X.grad.tolist()
        optimiser.step()
        run["losses"].append(loss.item())
    return run | {"final_weights": layer.weight[0].tolist(), "final_bias": layer.bias.item()}


if __name__ == "__main__":
    Path(__file__).with_suffix(".json").write_text(json.dumps(train()) + "\n")
