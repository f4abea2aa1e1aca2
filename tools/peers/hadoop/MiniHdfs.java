import java.io.File;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.hdfs.security.token.delegation.DelegationTokenSecretManager;
import org.apache.hadoop.hdfs.server.namenode.NameNodeAdapter;
import org.apache.hadoop.security.UserGroupInformation;

/** Hadoop's mini-cluster, as the site files on the classpath describe it. */
public class MiniHdfs {
  public static void main(String[] arguments) {
    Dialog.serve(() -> start(arguments[0], Integer.parseInt(arguments[1])));
  }

  private static Dialog.Peer start(String service, int dataNodes) throws Exception {
    Configuration site = new HdfsConfiguration();
    UserGroupInformation.setConfiguration(site);
    var nodes = new MiniDFSNNTopology.NSConf(service);
    for (String id : site.getTrimmedStrings("dfs.ha.namenodes." + service)) {
      String suffix = "." + service + "." + id;
      nodes.addNN(
          new MiniDFSNNTopology.NNConf(id)
              .setIpcPort(port(site.get("dfs.namenode.rpc-address" + suffix)))
              .setHttpPort(port(site.get("dfs.namenode.http-address" + suffix))));
    }
    MiniDFSCluster cluster =
        new MiniDFSCluster.Builder(site, new File("data").getAbsoluteFile())
            .nnTopology(new MiniDFSNNTopology().addNameservice(nodes))
            .numDataNodes(dataNodes)
            .build();
    cluster.transitionToActive(0);
    cluster.getFileSystem(0).setPermission(new Path("/"), new FsPermission("777"));
    return request -> {
      String[] words = request.split(" ", 2);
      switch (words[0]) {
        case "active" -> cluster.transitionToActive(Integer.parseInt(words[1]));
        case "standby" -> cluster.transitionToStandby(Integer.parseInt(words[1]));
        case "observer" -> cluster.transitionToObserver(Integer.parseInt(words[1]));
        case "stop" -> cluster.shutdownNameNode(Integer.parseInt(words[1]));
        case "erasure-code" -> {
          cluster.getFileSystem(0).enableErasureCodingPolicy(words[1]);
          cluster.getFileSystem(0).setErasureCodingPolicy(new Path("/"), words[1]);
        }
        case "data-node" -> {
          return "127.0.0.1:" + cluster.getDataNodes().get(0).getInfoPort();
        }
        case "tokens" -> {
          return "" + tokens(cluster).getCurrentTokensSize();
        }
        case "forget-tokens" -> {
          // As if they had expired. Starting again makes a new key.
          tokens(cluster).stopThreads();
          tokens(cluster).reset();
          tokens(cluster).startThreads();
        }
        case "new-token" -> {
          return cluster.getFileSystem(0).getDelegationToken("hdfs").encodeToUrlString();
        }
        default -> {
          return files(FileSystem.get(new HdfsConfiguration()), words[0], words[1]);
        }
      }
      return "";
    };
  }

  /** Through Hadoop's own protocol, so that a fault in coding URLs cannot hide itself. */
  private static String files(FileSystem files, String verb, String rest) throws Exception {
    String[] words = rest.split("\t");
    Path path = new Path(words[0]);
    StringBuilder names = new StringBuilder();
    switch (verb) {
      case "copy-in" -> files.copyFromLocalFile(false, true, new Path(words[1]), path);
      case "copy-out" -> files.copyToLocalFile(false, path, new Path(words[1]), true);
      case "private-folder" -> files.mkdirs(path, new FsPermission("700"));
      case "list" -> {
        for (var all = files.exists(path) ? files.listFiles(path, true) : null; all != null && all.hasNext(); ) {
          names.append(all.next().getPath().toUri().getPath()).append('\t');
        }
      }
      default -> throw new IllegalArgumentException(verb);
    }
    return names.toString();
  }

  private static DelegationTokenSecretManager tokens(MiniDFSCluster cluster) {
    return NameNodeAdapter.getDtSecretManager(cluster.getNamesystem(0));
  }

  private static int port(String address) {
    return Integer.parseInt(address.substring(address.indexOf(':') + 1));
  }
}
