package msense;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Takes interleaved samples in chunks of any size, which never changes a result. Threads take turns
 * on it. A chunk with a NaN or half a row is refused whole, and the stream goes on.
 */
public final class Stream implements AutoCloseable {
  private static final int STEP_ROWS = 4096;

  private final Model model;
  private final Output output;
  private StreamHandle handle;
  private long samples, rows, windows; // since the last flush

  Stream(Model model, ModelHandle modelHandle, float rate, Output output, long longestClip) {
    StreamConfig config = Native.batch_config(modelHandle, 1, STEP_ROWS, longestClip);
    config.setRate(rate);
    long size = Native.stream_size(modelHandle, config);
    Block workspace = new Block(size);
    if (Block.getCPtr(workspace) == 0) {
      throw new OutOfMemoryError("the stream needs " + size + " bytes");
    }
    this.model = model;
    this.output = output;
    handle = Native.stream_open(modelHandle, config, workspace, size);
    handle.model = modelHandle;
    handle.workspace = workspace;
  }

  /** What this chunk completes; often that is nothing. Audio is in [-1, 1]. */
  public synchronized List<Decision> push(float[] chunk) {
    int count = rowsIn(chunk.length);
    return present(Native.push_floats(opened(), chunk, count, model.width, output.index), count);
  }

  /** The same for 16-bit PCM. */
  public synchronized List<Decision> push(short[] pcm) {
    int count = rowsIn(pcm.length);
    return present(Native.push_pcm(opened(), pcm, count, output.index), count);
  }

  /** The same for the first numbers of a buffer, as many as a read put there. */
  public List<Decision> push(float[] buffer, int length) {
    return push(Arrays.copyOf(buffer, within(buffer.length, length)));
  }

  public List<Decision> push(short[] buffer, int length) {
    return push(Arrays.copyOf(buffer, within(buffer.length, length)));
  }

  /** Ends the clip and gives what was held back. A window that is not full is dropped. */
  public synchronized List<Decision> flush() {
    try {
      return present(Native.flush(opened(), output.index), 0);
    } finally {
      samples = rows = windows = 0;
    }
  }

  @Override
  public synchronized void close() {
    if (handle != null) {
      handle.workspace.delete();
      handle = null;
      model.release();
    }
  }

  private StreamHandle opened() {
    if (handle == null) {
      throw new IllegalStateException("the stream is closed");
    }
    return handle;
  }

  private static int within(int size, int length) {
    if (length < 0 || length > size) {
      throw new IllegalArgumentException("length must be from 0 to " + size + ", not " + length);
    }
    return length;
  }

  private int rowsIn(int length) {
    if (length % model.width != 0) {
      throw new IllegalArgumentException(
          "a chunk must be whole rows of " + model.width + " numbers, and has " + length);
    }
    return length / model.width;
  }

  private List<Decision> present(Object[] collected, int pushed) {
    samples += pushed;
    List<Decision> decisions = new ArrayList<>();
    if (collected == null) {
      return decisions;
    }
    float[] data = (float[]) collected[0];
    int[] ends = (int[]) collected[1];
    int count = data.length / output.width;
    for (int row = 0, ended = 0; row < count; row++) {
      while (ended < ends.length && ends[ended] <= row) {
        ended++;
      }
      float[] scores = Arrays.copyOfRange(data, row * output.width, (row + 1) * output.width);
      decisions.add(timed(scores, windows + ended, rows + row));
    }
    rows += count;
    windows += ends.length;
    return decisions;
  }

  private Decision timed(float[] scores, long window, long row) {
    if (output.window > 0) {
      return new Decision(window * output.hop, window * output.hop + output.window, scores, output);
    }
    if (output.perWindow && model.rate > 0) {
      return new Decision(0, samples / (double) model.rate, scores, output);
    }
    double rate = output.rate > 0 ? output.rate : Double.NaN;
    return new Decision(row / rate, (row + 1) / rate, scores, output);
  }
}
