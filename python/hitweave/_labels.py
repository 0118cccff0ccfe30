"""The names of columns and figures in plain words."""

DETECTORS = {
    "ft": "PANDA's Forward Tracker",
    "stt": "PANDA's Straw Tube Tracker",
    "panda": "PANDA's two trackers",
    "straws": "Planes of straws",
    "velo": "LHCb's Vertex Locator",
    "pf": "CMS's hadron calorimeter",
    "tpc": "ALICE's time projection chamber",
}
UNITS = {"cm": "cm", "mm": "mm", "um": "µm", "gev": "GeV", "ns": "ns", "rad": "rad", "t": "T"}

COUNTS = {
    "n_unknown_straw": "Hits in unknown straws",
    "n_unknown_cell": "Hits in unknown cells",
    "n_unknown_row": "Hits in unknown pad rows",
    "n_bad_value": "Hits with impossible values",
    "n_masked": "Hits in masked channels",
    "n_repeated": "Repeated hits",
    "n_out_of_order": "Hits out of time order",
    "n_out_of_time": "Hits outside the drift time",
    "n_given_up": "Hits in bunches that were given up",
    "n_corrupt_banks": "Corrupt raw banks",
    "n_pf_rechits": "Cells above threshold",
    "n_fractions": "Energy fractions",
    "n_t0_candidates": "Candidates for t0",
    "n_t0_set_aside": "Candidates for t0 that were set aside",
    "n_v0s": "Two-track vertices",
    "n_crowded_collisions": "Collisions too crowded for vertices",
}

HEALTH = {
    "hits_on_tracks": "Hits on tracks",
    "bad_fits": "Tracks with a large χ²",
    "loose_tracks": "Tracks that fit only with extra scattering",
    "straight_tracks": "Tracks that hardly bend",
    "tracks_left_of_beam": "Tracks that pass the beam line at a larger x",
    "tracks_right_of_beam": "Tracks that pass the beam line at a smaller x",
    "tracks_above_beam": "Tracks that pass above the beam line",
    "tracks_below_beam": "Tracks that pass below the beam line",
}

# What follows `pull_` in a figure's name.
PARAMETERS = {
    "qop": "q/p",
    "tx": "dx/dz",
    "ty": "dy/dz",
    "x774": "x at the time-of-flight wall",
    "y774": "y at the time-of-flight wall",
    "inverse_pt": "1/pT",
    "phi": "φ",
    "tan_dip": "pz/pT",
    "sin_phi": "sin φ",
    "tan_lambda": "tan λ",
    "q_over_pt": "q/pT",
    "vertex_z": "a vertex's z",
    "lambda": "the Λ mass",
    "antilambda": "the anti-Λ mass",
}

QUALITY = {
    "particles": "Particles that can be found",
    "found": "Particles that were found",
    "short_efficiency": "Efficiency for particles that miss a chamber",
    "secondary_efficiency": "Efficiency for secondary particles",
    "efficiency_2_to_5": "Efficiency for 2 < η < 5",
    "efficiency_long": "Efficiency for long tracks",
    "efficiency_electrons": "Efficiency for long electrons",
    "completeness": "Share of a particle's hits on its track",
    "ghosts": "Ghosts: tracks that match no particle",
    "clones": "Clones: further tracks of a particle",
    "fakes": "Fake tracks for each particle",
    "right_charge": "Tracks with the right charge",
    "p_bias": "Bias of the momentum",
    "p_resolution": "Resolution of the momentum",
    "pt_bias": "Bias of pT",
    "pt0_bias": "Bias of pT at production",
    "pt_resolution": "Resolution of pT",
    "pt_tail": "Tracks whose 1/pT is over 5 errors off",
    "t0_bias_ns": "Bias of t0",
    "t0_resolution_ns": "Resolution of t0",
    "x_resolution_um": "Resolution in x",
    "y_resolution_um": "Resolution in y",
    "tx_resolution_mrad": "Resolution in dx/dz",
    "ty_resolution_mrad": "Resolution in dy/dz",
    "x774_resolution_cm": "Resolution in x at the time-of-flight wall",
    "y774_resolution_cm": "Resolution in y at the time-of-flight wall",
    "true_vertices": "Vertices that can be found",
    "vertex_efficiency": "Efficiency for vertices",
    "vertex_x_um": "Resolution of a vertex in x",
    "vertex_z_um": "Resolution of a vertex in z",
    "missing": "Clusters of the reference that are missing",
    "extra": "Clusters that the reference lacks",
    "agree": "Clusters that agree with the reference",
    "agree_share": "Share of the clusters that agree",
    "energy_off_by_1_percent": "Clusters whose energy is 1 % off",
    "other_fractions": "Clusters with other energy fractions",
    "worst_energy": "Largest difference in energy",
    "worst_position_cm": "Largest difference in position",
    "worst_position_mm": "Largest difference in position",
} | {
    f"{name}{figure}": text.format(symbol)
    for name, symbol in (("lambda", "Λ"), ("antilambda", "anti-Λ"))
    for figure, text in (
        ("s", "Decays of {} that can be found"),
        ("_efficiency", "Efficiency for {}"),
        ("_bias_mev", "Bias of the {} mass"),
        ("_width_mev", "Width of the {} peak"),
    )
}


def as_sentence_begins(text: str) -> str:
    return text[:1].upper() + text[1:]


def parameter_of(pull: str) -> str:
    name = pull.removeprefix("pull_")
    return PARAMETERS.get(name, name.replace("_", " "))


def in_words(name: str, known: dict[str, str]) -> str:
    """A name that is not known, as of a new detector, only loses its underscores."""
    for tracker in ("ft", "stt"):
        if name.startswith((f"{tracker}_", f"n_{tracker}_")):
            return f"{in_words(name.replace(f'{tracker}_', '', 1), known)} ({tracker.upper()})"
    if name.startswith("pull_"):
        return f"Width of the pulls of {parameter_of(name)}"
    return known.get(name) or as_sentence_begins(name.removeprefix("n_").replace("_", " "))


def axis_label(column: str) -> str:
    """Such as "p [GeV]" for `p_gev`."""
    name, _, unit = column.rpartition("_")
    if unit not in UNITS:
        return column.replace("_", " ")
    is_inverse = name.endswith("_per")
    return f"{name.removesuffix('_per').replace('_', ' ')} [{'1/' * is_inverse}{UNITS[unit]}]"
