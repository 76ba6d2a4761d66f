"""`explain --device-output`: a card's output compared with the simulation."""

import numpy as np
import pytest

LOG = ["log", "--input", "uniform:0.1:10", "--shape", "128,128", "--cores", "4"]


def simulate(sfpusim, *arguments):
    sfpusim("run", *arguments, "--output", "out.npy", status=(0, 1))
    return np.load(sfpusim.folder / "out.npy")


def compare(sfpusim, card, *arguments):
    np.save(sfpusim.folder / "card.npy", card)
    return sfpusim.json("explain", *arguments, "--device-output", "card.npy", "--no-remedies", status=(0,))


def test_the_same_bits_match(sfpusim):
    card = simulate(sfpusim, *LOG)
    assert compare(sfpusim, card, *LOG)["device_matches"]
    assert compare(sfpusim, (card.view(np.uint32) >> 16).astype(np.uint16), *LOG)["device_matches"]


def test_one_wrong_bit_does_not(sfpusim):
    card = simulate(sfpusim, *LOG)
    card.view(np.uint32)[5, 7] ^= 0x10000
    report = compare(sfpusim, card, *LOG)
    assert not report["device_matches"]
    device = report["device"]
    assert (device["differences"], device["first_difference"], device["pattern"]) == (1, 5 * 128 + 7, "scattered")


def test_a_print_out_is_matched_to_its_digits_and_dates_the_card(sfpusim):
    """The values are those of tt-metal's issue 25217."""
    x = "values:1.4609,0.2910,0.9609,1.5703,0.4941,-1.5156,-0.25,0.5742,0.3262,-0.5664"
    printed = "tensor([0.3730, -1.2344, -0.0527, 0.4434, -0.7148, -6.6250, -5.7500, -0.5547, -1.1172, -5.5938])"
    (sfpusim.folder / "card.txt").write_text(printed)
    (sfpusim.folder / "other.txt").write_text(printed.replace("0.0527", "0.0529"))

    def report(file, *options):
        return sfpusim.json("explain", "log", "--input", x, "--device-output", file, *options)

    then = report("card.txt", "--release", "2025-07")
    assert (then["device_matches"], then["device"]["printed"]) == (True, True)
    assert report("other.txt", "--release", "2025-07")["device"]["differences"] == 1
    now = report("card.txt")
    assert not now["device_matches"]
    assert report("card.txt", *now["device"]["matching_change"].split())["device_matches"]


@pytest.mark.parametrize(
    ("case", "change"),
    [
        ("mul --release 2025-06", "--fidelity lofi"),
        ("exp --release 2025-06", "--approx"),
        ("log --release 2023-12", "--arch grayskull"),
    ],
)
def test_the_setting_that_the_card_ran_is_found(sfpusim, case, change):
    arguments = [*case.split(), "--shape", "32,32"]
    card = simulate(sfpusim, *arguments, *change.split())
    assert compare(sfpusim, card, *arguments)["device"]["matching_change"] == change


@pytest.mark.parametrize(
    ("part", "pattern", "place"),
    [
        (np.s_[64:96], "core", "core 2 alone"),
        (np.s_[32:64, 64:96], "tiles", "tile 6"),
        (np.s_[16:32, 32:48], "faces", "1 face, in tile 1"),
        (np.s_[5::32], "rows", "row 5 of every tile"),
        (np.s_[:, 31::32], "columns", "column 31 of every tile"),
    ],
)
def test_a_pattern_points_away_from_arithmetic(sfpusim, part, pattern, place):
    card = simulate(sfpusim, *LOG)
    card[part] = 77
    device = compare(sfpusim, card, *LOG)["device"]
    assert (device["pattern"], device["matching_change"]) == (pattern, None)
    assert place in device["message"]


def test_a_spoilt_tile_is_found_on_a_card_of_another_release(sfpusim):
    card = simulate(sfpusim, *LOG, "--release", "2025-06")
    card[32:64, 64:96] = 77
    device = compare(sfpusim, card, *LOG)["device"]
    assert device["pattern"] == "tiles"
    assert "--release 2023-12, differs in 1,024 elements. Its differences fill tile 6" in device["message"]


def test_the_right_values_in_another_order_are_recognised(sfpusim):
    arguments = ["log", "--shape", "2,64,96"]
    card = simulate(sfpusim, *arguments)
    tiled = card.reshape(2, 2, 2, 16, 3, 2, 16).transpose(0, 1, 4, 2, 5, 3, 6)
    for moved, words in [(tiled, "in tile order"), (card.transpose(0, 2, 1), "transposed")]:
        report = compare(sfpusim, moved.copy(), *arguments)
        assert (report["device_matches"], report["device"]["pattern"]) == (False, "reordered")
        assert words in report["device"]["message"]


def test_signed_integers_are_bits_or_numbers_as_fits(sfpusim):
    card = simulate(sfpusim, *LOG)
    assert compare(sfpusim, (card.view(np.int32) >> 16).astype(np.int16), *LOG)["device_matches"]
    wide = [*LOG, "--dtype", "float32"]
    assert compare(sfpusim, simulate(sfpusim, *wide).view(np.int32), *wide)["device_matches"]
    assert compare(sfpusim, simulate(sfpusim, "sign").astype(np.int32), "sign")["device_matches"]


def test_the_values_can_be_typed(sfpusim):
    def matches(op, x, card):
        options = ["--release", "2025-07", "--input", f"values:{x}", "--device-output", f"values:{card}"]
        return sfpusim.json("explain", op, *options)["device_matches"]

    assert matches("log", "1.4609,0.2910", "0.3730,-1.2344")
    assert not matches("log", "1.4609,0.2910", "0.3789,-1.2344")
    assert matches("sigmoid", "-11.125,-11.1875", "0")


def test_a_file_of_another_size_is_refused(sfpusim):
    np.save(sfpusim.folder / "card.npy", np.zeros(3, np.float32))
    assert "card.npy has 3 elements" in sfpusim.error("explain", *LOG, "--device-output", "card.npy")


def printed(values, dtype):
    return f"tensor([{', '.join(f'{value:.4f}' for value in values.ravel())}], dtype=torch.{dtype})"


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
@pytest.mark.parametrize("op", ["abs", "log", "gelu", "tanh", "x*y"])
def test_a_printed_run_matches_and_a_spoilt_one_does_not(sfpusim, op, dtype):
    random = np.random.default_rng(len(op))
    exact, texts = [op, "--dtype", dtype], [op, "--dtype", dtype]
    for name in "xy" if "y" in op else "x":
        x = np.exp(random.uniform(-6, 1, 64)).astype(np.float32)
        x = (x.view(np.uint32) & (0xFFFF0000 if dtype == "bfloat16" else 0xFFFFFFFF)).view(np.float32)
        np.save(sfpusim.folder / f"{name}.npy", x)
        (sfpusim.folder / f"{name}.txt").write_text(printed(x, dtype))
        exact += ["--input", f"{name}.npy"]
        texts += ["--input", f"{name}.txt"]
    card = simulate(sfpusim, *exact)

    def differences(values, arguments):
        (sfpusim.folder / "card.txt").write_text(printed(values, dtype))
        report = sfpusim.json("explain", *arguments, "--device-output", "card.txt", "--no-remedies")
        return report["device"]["differences"]

    assert differences(card, exact) == differences(card, texts) == 0
    card[card.argmax()] += 0.002
    assert differences(card, exact) == differences(card, texts) == 1


def test_a_print_of_round_numbers_is_still_a_print(sfpusim):
    (sfpusim.folder / "card.txt").write_text("tensor([1.0000, 0.0000])")
    options = ["--dtype", "float32", "--input", "values:12,-12", "--device-output", "card.txt"]
    assert sfpusim.json("explain", "sigmoid", *options)["device_matches"]


def test_zeros_were_probably_never_written(sfpusim):
    device = sfpusim.json("explain", "exp", "--shape", "64,64", "--device-output", "values:0")["device"]
    assert device["pattern"] == "unwritten" and "never written" in device["message"]


def test_a_race_is_named_only_if_equal_inputs_give_unequal_outputs(sfpusim):
    def message(card, *arguments):
        return compare(sfpusim, card, *arguments)["device"]["message"]

    ordered = ["--input", "linspace:-6:6", "--shape", "128,128"]
    text = message(simulate(sfpusim, "gelu_tanh(x)", *ordered), "gelu", *ordered)
    assert "race" not in text and "another version of a kernel" in text
    for arguments, is_race in [(LOG, True), (["neg", "--dtype", "float32", *ordered], False)]:
        card = simulate(sfpusim, *arguments)
        card[32:64, 64:96] = 77
        text = message(card, *arguments)
        assert "tile 6" in text and ("race" in text) == is_race
