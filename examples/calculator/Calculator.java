import java.nio.file.Files;
import java.nio.file.Paths;

/** Evaluates a file such as `2 * (3 + 4) = 14`, and fails if the two sides differ. It has one defect. */
public final class Calculator {
    private final String text;
    private int position;

    private Calculator(String text) {
        this.text = text.replaceAll("\\s", "");
    }

    public static void main(String[] args) throws Exception {
        String[] sides = new String(Files.readAllBytes(Paths.get(args[0])), "UTF-8").split("=");
        int found = new Calculator(sides[0]).sum();
        int expected = Integer.parseInt(sides[1].trim());
        if (found != expected) {
            throw new AssertionError("expected " + expected + ", found " + found);
        }
    }

    private int sum() {
        int value = product();
        while (true) {
            if (take('+')) {
                value += product();
            } else if (take('-')) {
                // The defect: this groups a - b - c as a - (b - c).
                value -= sum();
            } else {
                return value;
            }
        }
    }

    private int product() {
        int value = factor();
        while (true) {
            if (take('*')) {
                value *= factor();
            } else if (take('/')) {
                value /= factor();
            } else {
                return value;
            }
        }
    }

    private int factor() {
        if (take('-')) {
            return -factor();
        }
        if (take('(')) {
            int value = sum();
            take(')');
            return value;
        }
        int value = 0;
        while (position < text.length() && Character.isDigit(text.charAt(position))) {
            value = 10 * value + text.charAt(position++) - '0';
        }
        return value;
    }

    private boolean take(char wanted) {
        if (position < text.length() && text.charAt(position) == wanted) {
            position++;
            return true;
        }
        return false;
    }
}
