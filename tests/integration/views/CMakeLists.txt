laggard_test(views_integration_test integration laggard_metrics laggard_store laggard_synthetic
             laggard_test_monitoring)
