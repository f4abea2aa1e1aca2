import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.Driver;
import org.apache.hadoop.hive.ql.processors.CommandProcessorResponse;
import org.apache.hadoop.hive.ql.session.SessionState;

/**
 * Hive's driver, with MapReduce in this JVM. The arguments are settings. A request is a statement,
 * and the answer has its rows between record separators.
 */
public class HiveSql {
  public static void main(String[] arguments) {
    Dialog.serve(
        () -> {
          HiveConf settings = new HiveConf();
          for (String argument : arguments) {
            settings.set(argument.split("=", 2)[0], argument.split("=", 2)[1]);
          }
          // Hive would wait for ever if this failed later.
          Class.forName("org.apache.hadoop.hive.ql.exec.FunctionRegistry");
          SessionState.start(settings);
          return statement -> run(new Driver(settings), statement);
        });
  }

  private static String run(Driver driver, String statement) throws Exception {
    CommandProcessorResponse response = driver.run(statement);
    if (response.getResponseCode() != 0) {
      throw new IllegalStateException(response.getErrorMessage(), response.getException());
    }
    List<String> rows = new ArrayList<>();
    while (driver.getResults(rows)) {}
    driver.close();
    return String.join("\u001e", rows);
  }
}
