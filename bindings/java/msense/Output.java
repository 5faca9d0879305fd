package msense;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** What one of a model's outputs is like. */
public final class Output {
  public final String name;

  /** The scores or features in a row. */
  public final int width;

  /** The classes in the order of their scores; none if the output is features. */
  public final List<String> labels;

  /** In seconds where the model cuts sliding windows, and otherwise 0. */
  public final double window, hop;

  final int index;
  final boolean probabilities;

  Output(ModelHandle model, int index) {
    OutputInfo info = Native.model_output(model, index);
    List<String> names = new ArrayList<>();
    for (int label = 0; label < info.getLabels(); label++) {
      names.add(Native.model_label(model, index, label));
    }
    double windowRate = info.getWindow_rate() > 0 ? info.getWindow_rate() : 1;
    this.index = index;
    name = info.getName();
    width = (int) info.getWidth();
    labels = Collections.unmodifiableList(names);
    window = info.getWindow_length() / windowRate;
    hop = info.getWindow_hop() / windowRate;
    probabilities = info.getMeaning() == Meaning.PROBABILITIES;
  }

  @Override
  public String toString() {
    return name;
  }
}
