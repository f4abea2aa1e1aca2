"""HDFS with its Kerberos, and the engines that bring Hadoop along: Flink and Hive."""
