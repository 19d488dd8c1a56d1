<clickhouse>
    <users_config>users.xml</users_config>
    <timezone>UTC</timezone>

    <!-- The defaults suit a machine that does nothing else. -->
    <mark_cache_size>33554432</mark_cache_size>
    <index_mark_cache_size>8388608</index_mark_cache_size>
    <uncompressed_cache_size>0</uncompressed_cache_size>
    <max_thread_pool_free_size>32</max_thread_pool_free_size>
    <background_pool_size>2</background_pool_size>
    <background_schedule_pool_size>4</background_schedule_pool_size>
    <background_common_pool_size>2</background_common_pool_size>
    <background_move_pool_size>1</background_move_pool_size>
    <background_fetches_pool_size>1</background_fetches_pool_size>

    <!-- By default a dropped table stays on disk for longer than most commands run. -->
    <database_atomic_delay_before_drop_table_sec>0</database_atomic_delay_before_drop_table_sec>

    <merge_tree>
        <!-- Parts that were merged away go at the first chance, or short runs would pile them up. -->
        <old_parts_lifetime>0</old_parts_lifetime>
        <merge_tree_clear_old_parts_interval_seconds>0</merge_tree_clear_old_parts_interval_seconds>
        <cleanup_delay_period>1</cleanup_delay_period>
        <max_cleanup_delay_period>5</max_cleanup_delay_period>
        <cleanup_delay_period_random_add>0</cleanup_delay_period_random_add>

        <!-- Old parts were the fallback after a power cut, so new ones must reach the disk. -->
        <fsync_after_insert>1</fsync_after_insert>
        <fsync_part_directory>1</fsync_part_directory>
        <min_rows_to_fsync_after_merge>1</min_rows_to_fsync_after_merge>

        <!-- A merge holds a block of each part, and a row can be a whole sheet. -->
        <merge_max_block_size_bytes>2097152</merge_max_block_size_bytes>
        <vertical_merge_algorithm_min_columns_to_activate>1</vertical_merge_algorithm_min_columns_to_activate>

        <!-- No query of ours gains by them, and each merge would compute them. -->
        <auto_statistics_types></auto_statistics_types>

        <!-- These must fit the small background pool. -->
        <number_of_free_entries_in_pool_to_execute_mutation>1</number_of_free_entries_in_pool_to_execute_mutation>
        <number_of_free_entries_in_pool_to_lower_max_size_of_merge>1</number_of_free_entries_in_pool_to_lower_max_size_of_merge>
        <number_of_free_entries_in_pool_to_execute_optimize_entire_partition>1</number_of_free_entries_in_pool_to_execute_optimize_entire_partition>
    </merge_tree>
</clickhouse>
