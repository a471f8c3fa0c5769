{{- /* A pod that is scheduled as the real chart's would be. Charts keep those settings at the top or under `controller`. */}}
{{- $settings := mergeOverwrite (deepCopy .Values) (deepCopy (.Values.controller | default dict)) }}
{{- $account := dig "rbac" "serviceAccount" ($settings.serviceAccount | default dict) (pick $settings "rbac" | toJson | fromJson) }}
{{- $kind := .Chart.Annotations.kind }}
{{- $labels := dict "app.kubernetes.io/name" .Chart.Name "app.kubernetes.io/instance" .Release.Name }}
{{- if ne $kind "none" }}
{{- if ne (toString $account.create) "false" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $account.name | default .Release.Name | quote }}
  annotations: {{ $account.annotations | default dict | toJson }}
{{- end }}
---
apiVersion: apps/v1
kind: {{ $kind }}
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{ toJson $labels }}
spec:
  {{- if eq $kind "Deployment" }}
  replicas: {{ pluck "replicas" $settings | concat (pluck "replicaCount" $settings) | concat (list 1) | last | int }}
  {{- end }}
  selector:
    matchLabels: {{ toJson $labels }}
  template:
    metadata:
      labels: {{ toJson $labels }}
    spec:
      serviceAccountName: {{ $account.name | default .Release.Name | quote }}
      {{- range $key, $value := pick $settings "tolerations" "nodeSelector" "affinity" "priorityClassName" "topologySpreadConstraints" }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      containers:
        - name: placeholder
          image: placeholder.invalid/{{ .Chart.Name }}
{{- end }}
