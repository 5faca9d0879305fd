import java.io.*;
import java.nio.*;
import java.nio.charset.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import msense.*;

/** Driver SCENARIO MODEL SAMPLES [OUTPUT...]: uses the bindings in one way, and prints results. */
public class Driver {
  static final PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
  static byte[] bytes;
  static float[] samples;
  static String[] outputs;

  public static void main(String[] arguments) throws Exception {
    bytes = Files.readAllBytes(Path.of(arguments[1]));
    ByteBuffer raw = ByteBuffer.wrap(Files.readAllBytes(Path.of(arguments[2])));
    samples = new float[raw.capacity() / 4];
    raw.order(ByteOrder.nativeOrder()).asFloatBuffer().get(samples);
    outputs = Arrays.copyOfRange(arguments, 3, arguments.length);
    Driver.class.getDeclaredMethod(arguments[0]).invoke(null);
  }

  static void print(List<Decision> decisions) {
    for (Decision d : decisions) {
      String scores = Arrays.toString(d.scores);
      out.printf(
          "%s\t%s\t%s\t%s\t%s\t%s%n", d.start, d.end, d.label, d.probability, scores, d.output);
    }
  }

  static void attempt(Runnable call) {
    try {
      call.run();
      out.println("no exception");
    } catch (RuntimeException | OutOfMemoryError thrown) {
      out.println(thrown.getClass().getSimpleName() + ": " + thrown.getMessage());
    }
  }

  /** Twice, since times start again after a flush. */
  static void chunks() throws IOException {
    try (Model model = Model.load(new ByteArrayInputStream(bytes));
        Stream stream = model.stream(model.rate, outputs)) {
      Random random = new Random(0);
      for (int clip = 0; clip < 2; clip++) {
        for (int at = 0, length; at < samples.length; at += length) {
          length = Math.min(random.nextInt(300) * model.width, samples.length - at);
          print(stream.push(Arrays.copyOfRange(samples, at, at + length + 5), length));
        }
        print(stream.flush());
      }
    }
  }

  static void pcm() {
    short[] pcm = new short[samples.length];
    for (int i = 0; i < pcm.length; i++) {
      pcm[i] = (short) (samples[i] * 32768);
    }
    try (Model model = Model.load(bytes)) {
      print(model.predict(pcm, model.rate));
    }
  }

  static void misuse() {
    Model model = Model.load(bytes);
    Stream stream = model.stream(model.rate);
    attempt(() -> Model.load(Arrays.copyOf(bytes, bytes.length - 1)));
    attempt(() -> model.stream(16000));
    attempt(() -> model.stream(model.rate, "label", "mood"));
    attempt(() -> model.stream(model.rate, 0.1).push(samples));
    attempt(() -> stream.push(new float[] {Float.NaN}));
    attempt(() -> stream.push(new short[4], 5));
    model.close();
    model.close();
    attempt(() -> model.predict(samples, model.rate));
    stream.push(samples);
    out.println(stream.flush().get(0).label);
    stream.close();
    stream.close();
    attempt(stream::flush);
  }

  /** Nothing is closed but by a rival thread, and the collector runs all the while. */
  static void stress() throws Exception {
    Model shared = Model.load(bytes);
    float[] wanted = shared.predict(samples, shared.rate).get(0).scores;
    Callable<Boolean> work =
        () -> {
          Stream orphan = Model.load(bytes).stream(shared.rate, 5);
          Stream doomed = shared.stream(shared.rate, 5);
          ForkJoinPool.commonPool().execute(doomed::close);
          try {
            doomed.push(samples);
          } catch (IllegalStateException closedFirst) {
            // as good as the other order
          }
          System.gc();
          orphan.push(samples);
          return Arrays.equals(orphan.flush().get(0).scores, wanted)
              && Arrays.equals(shared.predict(samples, shared.rate).get(0).scores, wanted);
        };
    ExecutorService threads = Executors.newFixedThreadPool(4);
    int right = 0;
    for (Future<Boolean> result : threads.invokeAll(Collections.nCopies(60, work))) {
      right += result.get() ? 1 : 0;
    }
    threads.shutdown();
    out.println(right + " of 60");
  }
}
