package msense;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;

/**
 * Takes interleaved samples in chunks of any size, which never changes a result. Threads take turns
 * on it. A chunk with a NaN or half a row is refused whole, and the stream goes on.
 *
 * <p>Each call gives its decisions output by output, in the order in which those were named.
 */
public final class Stream implements AutoCloseable {
  private static final int STEP_ROWS = 4096;

  private final Model model;
  private final Set<Output> outputs;
  private StreamHandle handle;

  // Since the last flush: the input's rows, and each output's.
  private long pushed;
  private final long[] given;

  Stream(Model model, ModelHandle modelHandle, float rate, Set<Output> outputs, long longestClip) {
    StreamConfig config = Native.batch_config(modelHandle, 1, STEP_ROWS, longestClip);
    config.setRate(rate);
    long size = Native.stream_size(modelHandle, config);
    Block workspace = new Block(size);
    if (Block.getCPtr(workspace) == 0) {
      throw new OutOfMemoryError("the stream needs " + size + " bytes");
    }
    this.model = model;
    this.outputs = outputs;
    given = new long[model.outputs.size()];
    handle = Native.stream_open(modelHandle, config, workspace, size);
    handle.model = modelHandle;
    handle.workspace = workspace;
  }

  /** What this chunk completes; often that is nothing. Audio is in [-1, 1]. */
  public synchronized List<Decision> push(float[] chunk) {
    int count = rowsIn(chunk.length);
    List<?>[] inboxes = inboxes();
    Native.push_floats(opened(), chunk, count, model.width, inboxes);
    return present(inboxes, count);
  }

  /** The same for 16-bit PCM. */
  public synchronized List<Decision> push(short[] pcm) {
    int count = rowsIn(pcm.length);
    List<?>[] inboxes = inboxes();
    Native.push_pcm(opened(), pcm, count, inboxes);
    return present(inboxes, count);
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
    List<?>[] inboxes = inboxes();
    try {
      Native.flush(opened(), inboxes);
      return present(inboxes, 0);
    } finally {
      pushed = 0;
      Arrays.fill(given, 0);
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

  /** Where the library puts its results: for each, a long[] {window} and a float[] of rows. */
  private List<?>[] inboxes() {
    List<?>[] inboxes = new List<?>[given.length];
    for (Output output : outputs) {
      inboxes[output.index] = new ArrayList<>();
    }
    return inboxes;
  }

  private List<Decision> present(List<?>[] inboxes, int count) {
    pushed += count;
    List<Decision> decisions = new ArrayList<>();
    for (Output output : outputs) {
      List<?> inbox = inboxes[output.index];
      for (int at = 0; at < inbox.size(); at += 2) {
        decide(output, ((long[]) inbox.get(at))[0], (float[]) inbox.get(at + 1), decisions);
      }
    }
    return decisions;
  }

  private void decide(Output output, long window, float[] rows, List<Decision> decisions) {
    for (int at = 0; at < rows.length; at += output.width) {
      long row = given[output.index]++;
      double[] times = Native.row_span(handle.model, output.index, window, row, pushed);
      decisions.add(new Decision(output, times, Arrays.copyOfRange(rows, at, at + output.width)));
    }
  }
}
