package hblite.iceberg;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.RetryingHMSHandler;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf.ConfVars;
import org.apache.hadoop.hive.metastore.txn.TxnDbUtil;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/**
 * Hive's metastore on Derby in memory, with the warehouse that it is given. It prints its port, and
 * ends with stdin. Hive's own main would listen on every interface.
 */
public final class Metastore {
  private Metastore() {}

  public static void main(String[] arguments) throws Exception {
    Configuration conf = MetastoreConf.newMetastoreConf();
    MetastoreConf.setVar(conf, ConfVars.WAREHOUSE, arguments[0]);
    MetastoreConf.setVar(conf, ConfVars.CONNECT_URL_KEY, "jdbc:derby:memory:hive;create=true");
    MetastoreConf.setBoolVar(conf, ConfVars.SCHEMA_VERIFICATION, false);
    MetastoreConf.setBoolVar(conf, ConfVars.AUTO_CREATE_ALL, true);
    // The defaults of these two name classes of Hive's query engine.
    MetastoreConf.setVar(
        conf,
        ConfVars.EXPRESSION_PROXY_CLASS,
        "org.apache.hadoop.hive.metastore.DefaultPartitionExpressionProxy");
    MetastoreConf.setVar(
        conf,
        ConfVars.TASK_THREADS_ALWAYS,
        "org.apache.hadoop.hive.metastore.events.EventCleanerTask");
    TxnDbUtil.prepDb(conf);

    var handler =
        RetryingHMSHandler.getProxy(conf, new HiveMetaStore.HMSHandler("test", conf, false), false);
    var socket = new TServerSocket(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    var server =
        new TThreadPoolServer(
            new TThreadPoolServer.Args(socket)
                .processor(new ThriftHiveMetastore.Processor<>(handler)));
    new Thread(server::serve).start();
    System.out.println("port " + socket.getServerSocket().getLocalPort());
    System.in.readAllBytes();
    System.exit(0);
  }
}
