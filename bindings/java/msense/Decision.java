package msense;

/** One row of an output. */
public final class Decision {
  /** Seconds since the stream began or was last flushed, or NaN if they are unknown. */
  public final double start, end;

  /** The class with the highest score, or null if the output has no labels. */
  public final String label;

  /** Of that class, or NaN if the output gives no probabilities. */
  public final float probability;

  public final float[] scores;

  Decision(double start, double end, float[] scores, Output output) {
    int best = (int) Native.best_class(scores, scores.length);
    this.start = start;
    this.end = end;
    this.scores = scores;
    label = output.labels.isEmpty() ? null : output.labels.get(best);
    probability = output.probabilities ? scores[best] : Float.NaN;
  }

  @Override
  public String toString() {
    return start + " to " + end + " s: " + label + " " + probability;
  }
}
