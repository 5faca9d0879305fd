"""Front ends that give one row for a clip. It has one statistic of all channels, then the next."""

from collections.abc import Sequence
from typing import Any

from msense import _native as native
from msense.frontends.base import FrontEnd
from msense.settings import choose, parameters, whole

STATISTICS = {
    "mean": native.MEAN,
    "median": native.MEDIAN,
    "std": native.STD,
    "min": native.MIN,
    "max": native.MAX,
    "q25": native.LOWER_QUARTILE,
    "q75": native.UPPER_QUARTILE,
    "rms": native.RMS,
    "skewness": native.SKEWNESS,
    "kurtosis": native.KURTOSIS,
    "mean_deviation": native.MEAN_DEVIATION,
    "mean_step": native.MEAN_STEP,
    "crossings": native.CROSSINGS,
    "slope": native.SLOPE,
    "variance": native.VARIANCE,
    "mobility": native.MOBILITY,
    "complexity": native.COMPLEXITY,
}
_MOTION_SETS = {"basic": native.MOTION_BASIC, "rich": native.MOTION_RICH}


class Summary(FrontEnd):
    """The mean, median, standard deviation, minimum, maximum, 25th and 75th percentile, as NumPy
    defines them by default."""

    def add_to(self, builder: Any) -> None:
        native.add_summary(builder)


@parameters
class Statistics(FrontEnd):
    """Those of `STATISTICS`, in the order given, then the autocorrelation at each lag in rows."""

    names: Sequence[str] = tuple(STATISTICS)
    lags: Sequence[int] = ()

    def add_to(self, builder: Any) -> None:
        width = native.builder_width(builder)
        bits = [choose("names", name, STATISTICS) for name in self.names]
        computed = sorted(set(bits))
        native.add_statistics(builder, sum(computed), [whole("lags", lag) for lag in self.lags])
        if bits != computed:
            order = [
                *map(computed.index, bits),
                *range(len(computed), len(computed) + len(self.lags)),
            ]
            native.add_select(
                builder, [i * width + column for i in order for column in range(width)]
            )


class Hjorth(FrontEnd):
    """Activity (the variance), mobility and complexity, from differences between samples."""

    def add_to(self, builder: Any) -> None:
        native.add_statistics(builder, native.VARIANCE | native.MOBILITY | native.COMPLEXITY, [])


class Correlation(FrontEnd):
    """Pearson's correlation for the pairs of channels (0, 1), (0, 2) ... (1, 2) ..."""

    def add_to(self, builder: Any) -> None:
        native.add_correlation(builder)


@parameters
class Motion(FrontEnd):
    """Features of accelerometers and gyroscopes, for a window of 1 s or more.

    Args:
        features: "basic" is `Summary` and `Correlation`, 24 features for three axes. "rich" adds
            more statistics, magnitudes, autocorrelations, spectral bands and shape, and tilt.
    """

    rate: float
    features: str = "rich"

    def add_to(self, builder: Any) -> None:
        native.add_motion(builder, choose("features", self.features, _MOTION_SETS))
