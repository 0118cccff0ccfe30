"""What each picture shows, and what to look for in it."""

from collections.abc import Mapping

from hitweave._run import Run

# A caption that differs among detectors has one for each, by "detector" or "detector table", and "" for any other.
Caption = str | Mapping[str, str]

_CHI2 = "The χ² per degree of freedom should peak near 1. A peak further right means bad alignment or calibration."
_BINS = "Sparse bins are joined, and the horizontal bars show their range."
_TRACK_COLOURS = "Each track has a colour, and grey hits are on no track."

CAPTIONS: dict[str, Caption] = {
    "spectra": {
        "ft": f"A track through all six chambers has some 48 hits, and one that leaves earlier some 32. {_CHI2}",
        "stt": f"A track that crosses the whole tracker has some 25 hits, and one that curls can have more. {_CHI2}",
        "straws": f"A track should have a hit in nearly every layer. {_CHI2}",
        "tpc": f"A track that crosses the whole chamber has a hit in nearly every pad row. {_CHI2}",
        "velo clusters": "Most clusters should have one or two pixels and lie near the beam. Many large ones point to "
        "noisy pixels.",
        "velo tracks": "Tracks fly forward and backward, which gives two ranges of η. Slow tracks make the tail of the "
        "χ², as the fit does not know their momentum. A large χ² to the vertex marks a track from a decay.",
        "pf": "The energies should vary smoothly, and the two sides in η should look alike. A peak on one side points "
        "to a hot cell.",
        "panda": "These are the numbers of tracks in each collision. Two that are very close in time count as one.",
        "": "These are the main quantities of what was found. Look for spikes and gaps.",
    },
    "multiplicity": "These are the counts in each event. Events with far more hits than the rest are often showers or "
    "bursts of noise.",
    "stream_display": "Each collision has a colour, and grey hits are on no track. A collision's hits should come "
    "within one drift time after its t0, which is marked below them.",
    "efficiency": "This is the share of the particles that were found, of those that can be. It should be flat, apart "
    f"from a fall at the edges of the detector and for slow particles. {_BINS}",
    "ghosts": "A ghost is a track whose hits do not come from one particle. Their share should be small. Where it "
    f"rises, tracks are less to be trusted. {_BINS}",
    "momentum_resolution": "The resolution is half the central 68 % interval of the relative error, and the bias is "
    "its median. A bias that is the same at all momenta means a wrong size of the field. One that grows toward low "
    "momenta means a wrong energy loss.",
    "pulls": "A pull is the difference between a fitted and a true value, divided by the fit's error. It should follow "
    "the black curve, which has a width of 1. A wider one means that the errors are too small, and a shifted "
    "one means a bias, as from a detector that is displaced as a whole.",
    "vertices": "The vertices should scatter evenly around the red cross, which is the beam line that was set. If they "
    "lie to one side, correct beam.x_mm and beam.y_mm.",
    "residuals": {
        "tpc": "A residual is the distance of a hit from its track. The medians (dots) should be at 0 in every row, "
        "and a drift away from 0 is a distortion. The errors leave out the track's angle, so on the right the central "
        "68 % (band) reach somewhat beyond the dashed lines.",
        "": "A residual is the distance of a hit from its track. The median (dot) of every layer should be at 0, and a "
        "layer that is off is misaligned. On the right, the central 68 % (band) should end at the dashed lines.",
    },
    "residuals_by_radius": "The red medians should be flat and at 0. A step at the wire means a wrong time offset, and "
    "a wave means a wrong r(t). On the right, the measured width should follow the expected one.",
    "drift_spectrum": "The spectrum should rise sharply at 0 and end at the longest drift time. The hits on no track "
    "should be flat, as noise is.",
    "radius_of_time": "The red curve is the r(t) that the run has used. It should run along the ridge of the hits.",
    "layer_efficiency": "This is the share of the straws that fire when a track crosses them. It should be the same in "
    "all layers, and fall only next to the straw's wall. A low layer has dead straws or too low a gain, or many "
    "particles stop before it.",
    "masses": "Each pair of tracks is tried as three decays. A true decay gives a peak on the dotted line, which is "
    "clearest among the vertices that are over three errors away from the target.",
    "calibration": "After the calibration every layer should be at 0, and the residuals narrower than before. "
    '"Before" means the drawing as it is, with the first guess of the times.',
    "occupancy": {
        "velo": "The counts should change smoothly from one module to the next on the same side.",
        "pf": "These are the hits of over 0.5 GeV in all depths. The cells of a ring should fire about equally. "
        "Beyond ring 20 a cell is two sectors wide, which gives the stripes.",
        "ft": "The counts should rise smoothly toward the beam. The straws beside its hole are short, and fire less.",
        "stt": "The counts should be even around each layer, but for the short skewed straws at the sectors' edges.",
        "tpc": "All sectors should look alike, and the counts should fall smoothly outward.",
        "": "The counts should change smoothly from channel to channel. White ones never fired.",
    },
    "event_display": {
        "ft": f"{_TRACK_COLOURS} From above a track bends in the dipole, and from the side it is nearly straight. In "
        "the close-up it should touch each of its drift circles.",
        "stt": f"{_TRACK_COLOURS} A track should touch each of its drift circles, but for those of the skewed straws, "
        "which are drawn at their centres in light blue.",
        "straws": f"{_TRACK_COLOURS} There is a view along each direction of the wires.",
        "tpc": f"{_TRACK_COLOURS} Most grey chains are electrons that curl too tightly to be followed.",
        "velo clusters": "The clusters should thin out evenly away from the beam. In the close-up, each group of "
        "touching pixels should have one cross.",
        "velo tracks": "The circles are the vertices. Tracks of one colour should meet in one of them.",
        "pf": "Every group of bright towers should have a circle, whose area grows with the cluster's energy.",
        "": _TRACK_COLOURS,
    },
}


def caption(picture: str, run: Run) -> str:
    own = CAPTIONS[picture]
    if isinstance(own, str):
        return own
    return own.get(f"{run.detector} {run.found_name}") or own.get(run.detector) or own[""]
