"""The provider of Java libraries."""

JavaInfo = provider("A library's code.", fields = ["transitive_runtime_jars"])
