package msense;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The stages from raw samples to label names, as Python or C saved them. Threads can share one.
 *
 * <p>Bad bytes, samples or settings throw IllegalArgumentException, and use after {@link #close}
 * throws IllegalStateException.
 */
public final class Model implements AutoCloseable {
  private static final double LONGEST_CLIP_SECONDS = 600;

  /** Input rows a second, or 0 for a model of feature rows. */
  public final float rate;

  /** The channels or features in an input row. */
  public final int width;

  public final List<Output> outputs;

  private final ModelHandle handle;
  private int users = 1; // itself and its streams, which point into its memory
  private boolean closed;

  private Model(ModelHandle handle) {
    ModelInfo info = Native.model_describe(handle);
    List<Output> described = new ArrayList<>();
    for (int index = 0; index < info.getOutputs(); index++) {
      described.add(new Output(handle, index));
    }
    this.handle = handle;
    rate = info.getRate();
    width = (int) info.getWidth();
    outputs = Collections.unmodifiableList(described);
  }

  /** From the bytes of a model file, which are copied, checked in full and never executed. */
  public static Model load(byte[] bytes) {
    return new Model(Native.model_load(bytes, bytes.length));
  }

  /** From all that is left in a file or an asset, which stays open. */
  public static Model load(InputStream source) throws IOException {
    // Android has readAllBytes only from API level 33.
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    byte[] block = new byte[1 << 16];
    for (int count; (count = source.read(block)) >= 0; ) {
      bytes.write(block, 0, count);
    }
    return load(bytes.toByteArray());
  }

  public Output output(String name) {
    for (Output output : outputs) {
      if (output.name.equals(name)) {
        return output;
      }
    }
    throw new IllegalArgumentException("output must be one of " + outputs + ", not " + name);
  }

  /**
   * Opens a stream of the outputs named, which share one pass through the stages, or else of the
   * first. The rate is your samples', and must be the model's.
   */
  public Stream stream(float rate, String... names) {
    return stream(rate, LONGEST_CLIP_SECONDS, names);
  }

  /**
   * The same, where stages that need a whole clip get room for that many seconds between flushes;
   * without a rate, for a thousand times that many rows.
   */
  public Stream stream(float rate, double longestClip, String... names) {
    if (!(longestClip > 0)) {
      throw new IllegalArgumentException("longestClip must be above 0, not " + longestClip);
    }
    return open(rate, (long) Math.ceil(longestClip * (this.rate > 0 ? this.rate : 1000)), names);
  }

  /** The decisions of the first output on one clip: one, or one for each window or feature row. */
  public List<Decision> predict(float[] samples, float rate) {
    try (Stream stream = open(rate, samples.length / width + 1)) {
      List<Decision> decisions = stream.push(samples);
      decisions.addAll(stream.flush());
      return decisions;
    }
  }

  /** The same for 16-bit PCM. */
  public List<Decision> predict(short[] pcm, float rate) {
    try (Stream stream = open(rate, pcm.length / width + 1)) {
      List<Decision> decisions = stream.push(pcm);
      decisions.addAll(stream.flush());
      return decisions;
    }
  }

  /** Frees the model once its streams are closed too; they work until then. */
  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      release();
    }
  }

  synchronized void release() {
    if (--users == 0) {
      handle.delete();
    }
  }

  private synchronized Stream open(float rate, long longestClip, String... names) {
    if (closed) {
      throw new IllegalStateException("the model is closed");
    }
    Set<Output> chosen = new LinkedHashSet<>();
    for (String name : names) {
      chosen.add(output(name));
    }
    if (chosen.isEmpty()) {
      chosen.add(outputs.get(0));
    }
    Stream stream = new Stream(this, handle, rate, chosen, longestClip);
    users++;
    return stream;
  }
}
