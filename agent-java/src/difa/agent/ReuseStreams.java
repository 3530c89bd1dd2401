package difa.agent;

import java.io.BufferedInputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.Charset;

/**
 * The standard streams of a reused JVM. They cannot be closed, and every test gets the same three objects, because a
 * program may keep them in static fields.
 */
final class ReuseStreams {
    private final Input in = new Input();
    private final PrintStream out;
    private final PrintStream err;
    private volatile boolean isMuted;

    ReuseStreams() throws IOException {
        out = new Printer(new Output(FileDescriptor.out), "stdout");
        err = new Printer(new Output(FileDescriptor.err), "stderr");
    }

    void beginTest() {
        in.forgetBuffer();
        isMuted = false;
        System.setIn(in);
        System.setOut(out);
        System.setErr(err);
    }

    /** What a program prints while it unwinds from {@code System.exit} would never have been printed. */
    void endTest() {
        isMuted = true;
    }

    private static final class Input extends BufferedInputStream {
        Input() {
            super(new FileInputStream(FileDescriptor.in));
        }

        synchronized void forgetBuffer() {
            pos = 0;
            count = 0;
            markpos = -1;
        }

        @Override
        public void close() {}
    }

    private static final class Printer extends PrintStream {
        Printer(OutputStream output, String stream) throws IOException {
            super(output, true, encoding(stream));
        }

        private static String encoding(String stream) {
            String beforeJava19 = System.getProperty("sun." + stream + ".encoding", Charset.defaultCharset().name());
            return System.getProperty(stream + ".encoding", beforeJava19);
        }

        @Override
        public void close() {
            flush();
        }
    }

    private final class Output extends OutputStream {
        private final FileOutputStream file;

        Output(FileDescriptor descriptor) {
            file = new FileOutputStream(descriptor);
        }

        @Override
        public void write(int value) throws IOException {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            if (!isMuted) {
                file.write(bytes, offset, length);
            }
        }
    }
}
