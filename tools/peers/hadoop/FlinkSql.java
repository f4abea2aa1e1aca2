import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;

/**
 * Flink SQL, with each job in a mini-cluster. A request is "batch" or "stream", the most rows to
 * wait for, and a statement; 0 waits for the job to end. The answer has the rows, whose one column
 * is text, between tabs.
 */
public class FlinkSql {
  public static void main(String[] setup) {
    Dialog.serve(
        () -> {
          var modes = Map.of("batch", environment("batch", setup), "stream", environment("streaming", setup));
          return request -> {
            String[] words = request.split(" ", 3);
            return run(modes.get(words[0]).executeSql(words[2]), Integer.parseInt(words[1]));
          };
        });
  }

  private static TableEnvironment environment(String mode, String[] setup) {
    Configuration settings = new Configuration();
    for (String key : List.of("rest.address", "rest.bind-address", "jobmanager.bind-host",
        "jobmanager.rpc.address", "taskmanager.bind-host", "taskmanager.host")) {
      settings.setString(key, "127.0.0.1");
    }
    settings.setString("execution.runtime-mode", mode);
    settings.setString("parallelism.default", "1");
    settings.setString("pipeline.object-reuse", "true"); // Or Kryo fails to copy a file's bounds.
    settings.setString("restart-strategy.type", "none");
    settings.setString("table.exec.iceberg.infer-source-parallelism", "false");
    settings.setString("table.local-time-zone", "UTC");
    if (mode.equals("streaming")) {
      settings.setString("execution.checkpointing.interval", "300 ms");
    }
    var tables = TableEnvironment.create(EnvironmentSettings.newInstance().withConfiguration(settings).build());
    for (String statement : setup) {
      tables.executeSql(statement);
    }
    return tables;
  }

  private static String run(TableResult result, int most) throws Exception {
    if (most == 0) {
      if (result.getJobClient().isPresent()) {
        result.getJobClient().get().getJobExecutionResult().get();
      }
      return "";
    }
    List<String> rows = new ArrayList<>();
    try (CloseableIterator<Row> all = result.collect()) {
      while (rows.size() < most && all.hasNext()) {
        rows.add(all.next().getField(0) + "\t");
      }
    }
    return String.join("", rows);
  }
}
