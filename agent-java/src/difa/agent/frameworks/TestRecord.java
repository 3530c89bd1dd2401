package difa.agent.frameworks;

/** What stays of a test after its end, since a tear-down that it shares may still fail. */
final class TestRecord {
    private final String name;

    volatile boolean isSaved;

    TestRecord(String name) {
        this.name = name;
    }

    /** Returns false if the test was skipped. */
    boolean fail() {
        if (isSaved) {
            DifaTests.failEnded(name);
            Failure.save(name, Failure.reported());
        }
        return isSaved;
    }
}
