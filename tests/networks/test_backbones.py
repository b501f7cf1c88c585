import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from core.common.errors import ModelError
from core.networks.backbones import XClip, build_backbone, import_pytorchvideo_hub
from tests.footage import scenery
from tests.hub import from_hub


@pytest.mark.parametrize(("name", "builder"), [("slowfast", "slowfast_r50"), ("x3d", "x3d_s")])
def test_a_checkpoint_in_the_published_form_is_loaded_whole(name, builder, tmp_path):
    published = getattr(import_pytorchvideo_hub(), builder)().state_dict()
    torch.save({"model_state": published}, tmp_path / "weights.pyth")
    backbone = build_backbone(name).eval()
    backbone.load_pretrained(tmp_path / "weights.pyth")
    assert all(torch.equal(published[k], v) for k, v in backbone.network.state_dict().items())
    assert backbone.embed_frames(np.zeros((1, 16, 64, 64, 3), np.uint8)).shape == (
        1,
        backbone.width,
    )
    backbone.prepare_fine_tuning()
    tuned = {name.split(".")[2] for name, p in backbone.named_parameters() if p.requires_grad}
    assert (min(tuned), backbone.train().training) == ("3", False)


def test_weights_that_cannot_be_had_are_an_error_and_never_random(tmp_path, monkeypatch):
    backbone = build_backbone("x3d")
    torch.save({"model_state": {"other": torch.zeros(1)}}, tmp_path / "other.pyth")
    with pytest.raises(ModelError, match="not a checkpoint of x3d"):
        backbone.load_pretrained(tmp_path / "other.pyth")
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    backbone.url = (tmp_path / "absent.pyth").as_uri()
    with pytest.raises(ModelError, match="could not be downloaded; give them with --weights"):
        backbone.load_pretrained(None)
    with pytest.raises(ModelError, match="timm has no model"):
        build_backbone("timm:no_such_model")


def test_xclip_gives_the_video_features_of_the_whole_model_that_it_is_loaded_from(
    tmp_path, monkeypatch
):
    from transformers import XCLIPConfig, XCLIPModel

    monkeypatch.setattr(XClip, "patch_sizes", (16, 2, 2))
    sizes = {"hidden_size": 16, "intermediate_size": 64, "num_attention_heads": 2}
    sizes["num_hidden_layers"] = 2
    config = XCLIPConfig(text_config=sizes, vision_config=sizes, prompt_layers=1)
    whole = XCLIPModel(config).eval().requires_grad_(False)
    save_file(whole.state_dict(), tmp_path / "model.safetensors")
    backbone = build_backbone("xclip").eval()
    backbone.load_pretrained(tmp_path / "model.safetensors")

    frames = np.random.default_rng(0).integers(256, size=(2, 16, 224, 224, 3), dtype=np.uint8)
    pixels = (frames[:, ::2] / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    wanted = whole.get_video_features(torch.tensor(pixels).float().permute(0, 1, 4, 2, 3))
    np.testing.assert_allclose(backbone.embed_frames(frames), wanted.pooler_output, atol=1e-4)
    backbone.prepare_fine_tuning()
    layers = backbone.network.vision_model.encoder.layers
    assert [each.mlp.fc1.weight.requires_grad for each in layers] == [False, True]


def test_an_image_model_comes_from_the_hub():
    file = from_hub("timm/resnet18.a1_in1k")
    backbone = build_backbone("timm:resnet18.a1_in1k")
    backbone.load_pretrained(None)
    assert torch.equal(backbone.network.conv1.weight, load_file(file)["conv1.weight"])
    still = np.stack([scenery(0, (backbone.side,) * 2)] * 16)
    shared, change, _ = np.split(backbone.eval().embed_frames(still[None])[0], 3)
    assert shared.max() > 0.1 > np.abs(change).max()
