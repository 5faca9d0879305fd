package msense;

/** One row of an output. */
public final class Decision {
  /** The name of that output. */
  public final String output;

  /** Seconds since the stream began or was last flushed, or NaN if they are unknown. */
  public final double start, end;

  /** The class with the highest score, or null if the output has no labels. */
  public final String label;

  /** Of that class, or NaN if the output gives no probabilities. */
  public final float probability;

  public final float[] scores;

  Decision(Output output, double[] times, float[] scores) {
    int best = (int) Native.best_class(scores, scores.length);
    this.output = output.name;
    this.scores = scores;
    start = times[0];
    end = times[1];
    label = output.labels.isEmpty() ? null : output.labels.get(best);
    probability = output.probabilities ? scores[best] : Float.NaN;
  }

  @Override
  public String toString() {
    return start + " to " + end + " s: " + label + " " + probability;
  }
}
